from calib.host.commands import main

main(prog_name="calib")

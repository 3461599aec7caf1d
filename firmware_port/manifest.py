# Freezes the core into firmware. In a board's own manifest:
#     include("path/to/firmware_port/manifest.py")
# On a port with no native emitter, add viper=False.
# ruff: noqa: F821

import json

options.defaults(viper=True)

# The build runs this file from its own folder.
with open("../package.json") as file:
    listing = json.load(file)

metadata(version=listing["version"])
package(
    "calib",
    files=[
        name[len("calib/") :] for name, _ in listing["urls"] if options.viper or "viper" not in name
    ],
    base_path="..",
)

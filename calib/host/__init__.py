"""Tools for a workstation: the log reader, command line, plots, exports and simulator."""

"""The HTTP service behind `typelink serve`.

`server` runs the processes, `protocol` and `guards` decide which requests get in, `app` routes
them, `bodies` reads them, `scheduling` decides where their work runs, and `pipeline` does it.
"""

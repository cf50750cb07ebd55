"""typelink inside other frameworks. Each module needs its extra."""

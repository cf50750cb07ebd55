"""Knowledge bases that `typelink kb get` downloads, builds and keeps under a name."""

"""The packages that a project declares. `deps/` installs them."""

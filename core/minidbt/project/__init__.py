"""The project file, profiles and packages."""

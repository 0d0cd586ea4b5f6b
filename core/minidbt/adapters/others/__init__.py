"""The warehouses that minidbt cannot connect to. A project for one of them opens for looking."""

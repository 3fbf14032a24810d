"""The project file, Arrow schemas and stored formats."""

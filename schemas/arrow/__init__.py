"""The Arrow schemas of the tables that stages write and the warehouse holds."""

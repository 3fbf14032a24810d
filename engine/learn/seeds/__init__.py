"""What is known of each field, and where the known records stand on the pages."""

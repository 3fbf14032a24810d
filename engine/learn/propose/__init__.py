"""Every way in which a page might divide into records, and a field be read."""

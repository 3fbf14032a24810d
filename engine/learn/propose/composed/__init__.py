"""Rules whose values are made: joined from parts, scaled, counted or mapped."""

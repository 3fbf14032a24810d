"""The Teach view: pointing at values on saved pages, and what the learner makes of them."""

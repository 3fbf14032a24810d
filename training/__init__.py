"""What benchmarks/fit.py is made of: episodes to learn from, a teacher who labels candidates, and the trees."""

"""What is minimised: objectives, and the parts that problems are made of. None knows x*."""

"""How the packaged models are made: `python -m training.build`. `recipe.py` has every choice."""

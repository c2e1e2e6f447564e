"""Evaluation: `running` scores a protocol, `results` holds the scores, and `measures` judges them."""

"""Certified prediction on few shots: sparse training, allocation and early stopping."""

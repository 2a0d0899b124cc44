"""Numba kernels: arrays in, arrays out, callable from Python and from your own `@njit` code."""

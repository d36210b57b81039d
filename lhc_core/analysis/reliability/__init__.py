"""How success falls with repetition and task length (Khanal, Tao and Zhou, arXiv:2603.29231)."""

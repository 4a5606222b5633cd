"""Second opinions on what the kernel has judged: SymPy, Pinocchio and MuJoCo."""

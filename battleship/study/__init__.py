"""Many runs side by side: reading a sweep folder, scoring its runs and reporting on them."""

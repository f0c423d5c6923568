"""Many runs: failure rates, exponents, timings and figures."""

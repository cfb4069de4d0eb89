"""What wraps every judge: consent, redaction, cache, budget, retries and circuit breaker."""

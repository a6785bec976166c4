"""Chat on Telegram."""

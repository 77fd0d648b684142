"""Bots in any language: a folder whose `bot.toml` names a program that speaks JSON lines."""

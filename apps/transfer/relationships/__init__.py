"""Imports and exports follows, mutes and blocks in Mastodon's CSV formats."""

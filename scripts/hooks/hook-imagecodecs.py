"""Replaces the usual hook, which collects every codec; build.spec names the ones we use."""

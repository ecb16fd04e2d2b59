"""Looks for the smallest use of some code on which two versions of it differ. Runs in the project's interpreter.

The calls that tests make are carved into scripts, the scripts are varied, and each is played on both versions.
"""

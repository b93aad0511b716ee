"""billtray doctor: a module for each area. A check yields findings, and a BilltrayError from it is a failure."""

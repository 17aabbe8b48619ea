"""Turns the problems of SOL-ExecBench, FlashInfer Trace and GPU MODE into problem folders."""

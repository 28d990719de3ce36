#!/bin/sh
# Keeps every tool call and its result, one line of JSON each.
cat >>"$HOOKPOINT_DATA_DIR/calls.jsonl"

/*
 * store/formats/counters/amd reads amd-smi, whose rows are one GPU at one time. csv.c reads the CSV
 * of `monitor` and `metric` as a plain table with known columns, and monitor.c the table that
 * `monitor` prints for people, under the same names. The CSV has no units, so both take them from
 * the names (this file).
 */
#pragma once

#include "facts/counter/value.h"

/* Gives a metric the unit and flags that its lower-case name implies. False if it is unknown. */
bool amd_describe(struct metric *metric);

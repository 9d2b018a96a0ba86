/*
 * Finds the nodes on which jobs fail more often than chance allows.
 *
 * A node's failures are never compared with the cluster's, since a user whose jobs all fail would
 * then condemn the nodes that they happened to run on. Attempts are put into groups of like work,
 * and within each group those on the node are compared with those elsewhere. If the node does not
 * matter, the number of a group's failures that fall on it is hypergeometric. The test is the exact
 * one for the sum over all groups (that of Cochran, Mantel and Haenszel, for large sums).
 *
 * The chance of naming any sound node is kept under 1%, by Bonferroni's correction for all nodes
 * and for the three ways to group. A suspect must also fail jobs at least twice as often as others.
 */
#pragma once

#include "nodes/attempts.h"

/* Writes the evidence into the survey's nodes. */
int suspects_find(const struct node_attempts *attempts, struct node_survey *survey,
		  struct error *err);

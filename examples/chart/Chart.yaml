apiVersion: v2
name: checkout
description: An SLO to install, unchanged, in any number of clusters
version: 0.1.0

apiVersion: v2
name: ponder
description: Answers hard questions over your own documents, with citations to exact words.
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0" # for a preStop hook that sleeps

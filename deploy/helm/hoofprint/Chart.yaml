apiVersion: v2
name: hoofprint
description: Records a Kubernetes cluster, or schedules its pods, with every change in a hash-chained log.
type: application
version: 0.2.0
appVersion: "0.2.0"

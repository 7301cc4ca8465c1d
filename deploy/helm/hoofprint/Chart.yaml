apiVersion: v2
name: hoofprint
description: Records a Kubernetes cluster's scheduling history in a hash-chained log.
type: application
version: 0.1.0
appVersion: "0.1.0"

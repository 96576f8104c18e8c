apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, service.yaml, scaling.yaml]
images:
  - { name: gcasun, newName: gcasun, newTag: cuda } # put your registry in newName

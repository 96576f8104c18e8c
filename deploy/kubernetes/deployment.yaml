apiVersion: apps/v1
kind: Deployment
metadata:
  name: gcasun
spec:
  selector:
    matchLabels: { app: gcasun }
  strategy:
    # No surge, since a new pod would wait for a GPU that an old one holds.
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  template:
    metadata:
      labels: { app: gcasun }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "8000" }
    spec:
      terminationGracePeriodSeconds: 170 # the grace period, the longest upload and the deadline
      automountServiceAccountToken: false
      enableServiceLinks: false # or the Service would set GCASUN_PORT to a URL
      securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { app: gcasun } }
      containers:
        - name: gcasun
          image: gcasun
          ports: [{ name: http, containerPort: 8000 }]
          env:
            - { name: GCASUN_SHUTDOWN_GRACE_S, value: "15" } # until every node has dropped the pod
          envFrom:
            - secretRef: { name: gcasun, optional: true } # GCASUN_API_KEYS
          resources:
            requests: { cpu: "2", memory: 6Gi, nvidia.com/gpu: 1 }
            limits: { cpu: "4", memory: 6Gi, nvidia.com/gpu: 1 }
          startupProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 2, failureThreshold: 300 }
          readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 2, failureThreshold: 2 }
          livenessProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 10, timeoutSeconds: 5 }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts: [{ name: tmp, mountPath: /tmp }]
      volumes: [{ name: tmp, emptyDir: {} }]

apiVersion: v1
kind: Service
metadata:
  name: gcasun
spec:
  selector: { app: gcasun }
  ports: [{ name: http, port: 80, targetPort: http }]

# Joins the stores that collect.yml wrote, and decides.
apiVersion: batch/v1
kind: Job
metadata:
  name: pi-eval-decide
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: pi-eval
          image: REGISTRY/pi-eval:0.1.0
          workingDir: /project
          command: [sh, -ec]
          args:
            - |
              pi-eval merge shards/*
              exec pi-eval compare candidate baseline --fail-if-worse candidate \
                --output pi-eval-report/report.html --output pi-eval-report/report.json
          envFrom:
            - secretRef: { name: pi-eval-keys }
          volumeMounts:
            - { name: project, mountPath: /project }
      volumes:
        - name: project
          persistentVolumeClaim: { claimName: pi-eval-project }

{{- $volume := dig "database" "volume" dict .Values.AsMap }}
{{- if and $volume.enabled (not $volume.existingClaim) -}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- include "cluster-health.metadata" (list . "database") | nindent 2 }}
  # It holds days that the store no longer has, so neither an uninstall nor a rollback deletes it.
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  accessModes: [ReadWriteOnce]
  {{- with $volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ $volume.size | default "1Gi" | quote }}
{{- end }}

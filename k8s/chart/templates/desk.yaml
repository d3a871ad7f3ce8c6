{{- $desk := dig "desk" dict .Values.AsMap }}
{{- $database := include "cluster-health.database" . | fromJson }}
{{- if and $desk.tokenSecret (not (or $database.claim $database.secret)) }}
{{- fail "the desk needs a database; set database.urlSecret, or database.volume.enabled with replicas: 1" }}
{{- end }}
{{- if dig "ingress" "enabled" false $desk }}
{{- $_ := required "desk.tokenSecret is empty, so there is no desk to lead to; set it" $desk.tokenSecret }}
{{- $_ := required "desk.ingress.host is empty; set it to the desk's host name, such as desk.example.com" $desk.ingress.host }}
{{- $_ := required "desk.ingress.tlsSecret is empty, so the token would travel in the clear; set it" $desk.ingress.tlsSecret -}}
# The whole admin port is behind this Service, so give it no other Ingress.
apiVersion: v1
kind: Service
metadata: {{- include "cluster-health.metadata" (list . "desk") | nindent 2 }}
spec:
  selector: {{- include "cluster-health.selector" . | nindent 4 }}
  # A replica that waits for the store is not ready, and that is when the desk is needed.
  publishNotReadyAddresses: true
  ports:
    - name: http
      port: 80
      targetPort: admin
---
{{ include "cluster-health.ingress" (dict "root" . "values" $desk.ingress "service" "desk" "path" "/admin/") }}
{{- end }}

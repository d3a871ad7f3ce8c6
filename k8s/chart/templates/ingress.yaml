{{- if .Values.ingress.enabled }}
{{- $_ := required "ingress.host is empty; set it to the page's host name, such as status.example.com" .Values.ingress.host }}
{{- include "cluster-health.ingress" (dict "root" . "values" .Values.ingress "service" "api" "path" "/") }}
{{- end }}

# The web page for a whole company, behind its sign-in proxy. Apply it with
#   kubectl apply -n crossplane-system -f ui.yaml
# Whoever the proxy lets in sees all that the ClusterProviderConfigs lead to.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: slo-ui
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: slo-ui
rules:
  - apiGroups: [slo.m.crossplane.io]
    resources: ["*"]
    verbs: [get, list]
  # Only for a ruler whose rules are stored as PrometheusRule objects.
  - apiGroups: [monitoring.coreos.com]
    resources: [prometheusrules]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: slo-ui
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: slo-ui}
subjects:
  - {kind: ServiceAccount, name: slo-ui, namespace: crossplane-system}
---
# Name the Secrets that your provider configs refer to, and no others. For a Secret in
# another namespace, such as an Alertmanager's configSecret, put a Role and its binding there.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: slo-ui
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [mimir]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: slo-ui
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: slo-ui}
subjects:
  - {kind: ServiceAccount, name: slo-ui, namespace: crossplane-system}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: slo-ui
spec:
  selector:
    matchLabels: {app: slo-ui}
  template:
    metadata:
      labels: {app: slo-ui}
    spec:
      serviceAccountName: slo-ui
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        # It listens on loopback, so only the proxy beside it can reach it.
        - name: ui
          image: registry.example.org/team/provider-slo:v0.1.0
          command: [/usr/local/bin/kubectl-slo]
          args: [ui, --no-browser, --no-token, "--listen=127.0.0.1:8484", --allow-host=slo.example.org]
          resources:
            requests: {cpu: 50m, memory: 512Mi}
          securityContext: &restricted
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
        # Any proxy that signs users in will do. These are oauth2-proxy's flags, and the
        # Secret has its OAUTH2_PROXY_* settings for your identity provider.
        - name: sign-in
          image: registry.example.org/team/oauth2-proxy:v7
          args: ["--http-address=0.0.0.0:4180", "--upstream=http://127.0.0.1:8484"]
          envFrom:
            - secretRef: {name: slo-ui-sign-in}
          ports:
            - {name: http, containerPort: 4180}
          securityContext: *restricted
---
apiVersion: v1
kind: Service
metadata:
  name: slo-ui
spec:
  selector: {app: slo-ui}
  ports:
    - {port: 80, targetPort: http}

# Health checks for Argo CD. Merge this key into its argocd-cm.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations: |
    "*slo*.crossplane.io/*":
      health.lua: |
        if obj.kind == "ProviderConfig" or obj.kind == "ClusterProviderConfig" or obj.kind == "ProviderConfigUsage" then
          return {status = "Healthy"}
        end
        local needsAPerson = {Invalid = true, Rejected = true, Conflict = true, Unauthorized = true, ConfigError = true}
        local health = {status = "Progressing", message = "Waiting for the provider"}
        local why
        for _, c in ipairs(obj.status and obj.status.conditions or {}) do
          if (c.observedGeneration or obj.metadata.generation) == obj.metadata.generation then
            if c.type == "Ready" and c.status == "True" then
              health = {status = "Healthy"}
            elseif (c.type == "Ready" or c.type == "Working") and c.status ~= "True" then
              if needsAPerson[c.reason] then
                return {status = "Degraded", message = c.message}
              end
              why = c.message or why
            end
          end
        end
        health.message = why or health.message
        return health

# The generator adds grid.tf: layers of small locals that end in `common_tags`.

variable "project" {
  type = string
}

variable "apps" {
  type = map(object({
    env      = string
    replicas = number
    cpu      = number
    tags     = map(string)
  }))
}

variable "limits" {
  type = object({ name_length = number, tag_count = number, app_cpu = number, env_cpu = number })

  validation {
    condition     = alltrue([for app in local.sized : length(app.name) <= var.limits.name_length])
    error_message = "A generated name is too long."
  }

  validation {
    condition     = alltrue([for cpu in local.cpu_by_app : cpu <= var.limits.app_cpu])
    error_message = "Too much cpu: ${join(", ", [for key, cpu in local.cpu_by_app : key if cpu > var.limits.app_cpu])}."
  }

  validation {
    condition     = alltrue([for app in local.sized : length(app.tags) <= var.limits.tag_count])
    error_message = "An app has too many tags."
  }
}

locals {
  defaults   = { tier = "standard", managed = true }
  merged     = { for key, app in var.apps : key => merge(local.defaults, app) }
  named      = { for key, app in local.merged : key => merge(app, { name = format("%s-%s-%s", var.project, app.env, key) }) }
  tagged     = { for key, app in local.named : key => merge(app, { tags = merge(local.common_tags, app.tags, { Name = app.name }) }) }
  sized      = { for key, app in local.tagged : key => merge(app, { total_cpu = app.replicas * app.cpu }) }
  cpu_by_app = { for key, app in local.sized : key => app.total_cpu }
  cpu_by_env = { for env in ["dev", "test", "stage", "prod"] : env => sum(concat([0], [for app in local.sized : app.total_cpu if app.env == env])) }
}

output "cpu_by_env" {
  value = local.cpu_by_env

  precondition {
    condition     = max(values(local.cpu_by_env)...) <= var.limits.env_cpu
    error_message = "An environment is over its cpu budget."
  }
}

variable "namespace" {
  type = string
}

variable "components" {
  type = list(object({
    title      = string
    stage      = string
    attributes = list(string)
    image      = string
  }))

  validation {
    condition = alltrue([
      for component in var.components :
      startswith(component.image, "registry.example.com/") && !endswith(lower(component.image), ":latest")
    ])
    error_message = "Images come from our registry, at a fixed version."
  }

  validation {
    condition = alltrue([
      for component in var.components :
      length(split(".", trimprefix(element(split(":", component.image), 1), "v"))) == 3
    ])
    error_message = "An image's tag has three parts."
  }
}

locals {
  full_names = [
    for component in var.components : join("-", compact(concat(
      [var.namespace, component.stage, replace(lower(trimspace(component.title)), "/[^a-z0-9]+/", "-")],
      [for attribute in component.attributes : lower(replace(attribute, "_", ""))],
    )))
  ]
  names = [
    for name in local.full_names :
    length(name) <= 32 ? name : "${trimsuffix(substr(name, 0, 23), "-")}-${substr(md5(name), 0, 8)}"
  ]
}

output "name_count" {
  value = length(local.names)

  precondition {
    condition     = alltrue([for name in local.names : length(regexall("^[a-z][a-z0-9-]{2,31}$", name)) > 0])
    error_message = "A name has 3 to 32 lower-case letters, digits and hyphens."
  }

  precondition {
    condition     = length(toset(local.names)) == length(local.names)
    error_message = "Two components have the same name."
  }
}

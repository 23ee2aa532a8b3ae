variable "environment" {
  type = string
}

variable "services" {
  type = map(object({
    port     = number
    replicas = number
    tags     = map(string)
  }))
}

module "service" {
  source   = "./service"
  for_each = var.services

  name     = "${var.environment}-${each.key}"
  port     = each.value.port
  replicas = each.value.replicas
  tags     = merge({ environment = var.environment }, each.value.tags)
}

output "endpoint_count" {
  value = length(module.service)

  precondition {
    condition     = length(toset([for service in module.service : service.endpoint])) == length(var.services)
    error_message = "Two services share an endpoint."
  }
}

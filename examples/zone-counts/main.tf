# A rule on every element of a map. Its message cannot name the one at fault, but hclvm does.

variable "zones" {
  description = "The availability zones in use."
  type        = list(string)
  default     = ["eu-west-1a", "eu-west-1b", "eu-west-1c"]
}

variable "workloads" {
  description = "Each workload, and how many zones it spreads over."
  type = map(object({
    az_count = number
    tier     = optional(string, "standard")
  }))

  validation {
    condition = alltrue([
      for workload in var.workloads : workload.az_count >= 1 && workload.az_count <= length(var.zones)
    ])
    error_message = "Each workload needs between 1 and the number of zones."
  }
}

output "placement" {
  value = { for name, workload in var.workloads : name => slice(var.zones, 0, workload.az_count) }
}

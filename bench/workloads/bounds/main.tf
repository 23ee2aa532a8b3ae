variable "availabilityzones" {
  type = set(string)
}

variable "maximum_capacity" {
  type = number
}

variable "workloads" {
  type = map(object({
    ami      = string
    az_count = number
    min_size = number
    max_size = number
  }))

  validation {
    condition = alltrue([
      for name, workload in var.workloads :
      1 <= workload.az_count && workload.az_count <= length(var.availabilityzones)
    ])
    error_message = "az_count must be between 1 and the number of zones."
  }

  validation {
    condition = alltrue([
      for workload in var.workloads :
      workload.min_size <= workload.max_size && workload.max_size <= var.maximum_capacity
    ])
    error_message = "Sizes must be in order, and at most ${var.maximum_capacity}."
  }
}

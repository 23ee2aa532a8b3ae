# A rule on one variable that reads another.

variable "min_size" {
  description = "The fewest instances in the group."
  type        = number

  validation {
    condition     = var.min_size <= var.max_size
    error_message = "The minimum size must not exceed the maximum."
  }
}

variable "max_size" {
  description = "The most instances in the group."
  type        = number
  default     = 10
}

output "headroom" {
  value = var.max_size - var.min_size
}
